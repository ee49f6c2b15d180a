fn main() -> std::process::ExitCode {
    schedplan::cli::main()
}
