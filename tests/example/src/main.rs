//! The whole command line of a generated server, with our additions.

fn main() -> std::process::ExitCode {
    my_desk::builder().run()
}
