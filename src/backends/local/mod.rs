//! What the backends that install on a machine share.
