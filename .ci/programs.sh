# shellcheck shell=sh
# Finds programs that the tests do not pin, and installs Debian's where one is missing.

# program PACKAGE NAME...: prints the path of the first NAME that is installed.
program() {
    package=$1
    shift
    for attempt in look install; do
        if [ "$attempt" = install ]; then
            [ "$(id -u)" = 0 ] && as_root="env" || as_root="sudo"
            "$as_root" apt-get update -qq >&2
            "$as_root" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$package" >&2
        fi
        for name in "$@"; do
            if (PATH="$PATH:/usr/sbin" && command -v "$name"); then return; fi
        done
    done
    echo "install $package" >&2
    return 1
}
