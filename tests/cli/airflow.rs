//! `airflow`.
