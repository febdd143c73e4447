// git-ft-hook is `git ft hook` without the libraries that the other commands need, which take most of a call to load.

#include "gitd/client/capture/capture_hook.hpp"
#include "gitd/os/process.hpp"

int main() {
    ft::client::run_capture_hook(ft::own_program().parent_path() / "git-ft");
}
