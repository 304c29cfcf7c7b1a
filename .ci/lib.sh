# shellcheck shell=bash
# What the scripts of this folder share. They source it.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/baton-ci
mkdir -p "$cache"
work=$(mktemp -d)
sudo=$([[ $EUID == 0 ]] || echo sudo)

# spawn NAME COMMAND... runs a command in the background, in a process group of its own, and keeps its output.
spawn() {
  set -m
  "${@:2}" >"$work/$1.log" 2>&1 </dev/null &
  set +m
}

stop_jobs() {
  local job
  for job in $(jobs -p); do kill -- "-$job" 2>/dev/null || true; done
  wait
}
trap 'stop_jobs; rm -rf "$work"' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

fail() { echo "${0##*/}: $*" >&2; exit 2; }

# once NAME COMMAND... fills the cache's folder NAME, unless that was done before. The command gets the folder as its last argument.
once() (
  local folder=$cache/$1
  exec 9>"$folder.lock"
  if command -v flock >/dev/null; then flock 9; fi
  [[ -e $folder/.complete ]] && return
  trap stop_jobs EXIT
  rm -rf "$folder"
  "${@:2}" "$folder" >&2 9>&-
  touch "$folder/.complete"
)

# conda PACKAGE FOLDER
conda() {
  command -v micromamba >/dev/null || fail "micromamba is needed to install $1"
  micromamba create --quiet --yes --prefix "$2" --override-channels --channel conda-forge "$1"
}

# Code that only has to compile, or runs for a moment, is not worth optimising.
unoptimised='-gcflags=all=-N -l -dwarf=false'

# go_install PACKAGE FOLDER
go_install() { GOBIN=$2 go install "$unoptimised" "$1"; }

# venv PIP_ARGUMENT... FOLDER
venv() {
  python3 -m venv "${!#}"
  "${!#}/bin/pip" install --quiet --disable-pip-version-check "${@:1:$#-1}"
}

# debian_files PACKAGE FOLDER unpacks a package without installing it, so that it starts no service.
debian_files() (
  mkdir -p "$2" && cd "$2" || exit
  $sudo apt-get update -qq
  apt-get download -qq "$1"
  dpkg-deb --extract "$1"_*.deb .
  rm "$1"_*.deb
)

python_example=python-example-$(cksum <examples/python/requirements.txt | cut -d ' ' -f 1)
install_python_example() { once "$python_example" venv --requirement examples/python/requirements.txt; }

install_llama() { once llama.cpp conda 'llama.cpp=9222=cpu*'; }

# The port is above those that tests reserve, and below those that the system may give away before the server has started.
free_address() {
  local port
  for port in $(shuf --input-range 30000-32767 --head-count 100); do
    if python3 -c 'import socket, sys; socket.socket().bind(("127.0.0.1", int(sys.argv[1])))' "$port" 2>/dev/null; then
      echo "127.0.0.1:$port"
      return
    fi
  done
  fail "no free port"
}

# start NAME READY_URL COMMAND... returns once the server answers.
start() {
  local url=$2 deadline=$((SECONDS + 120))
  spawn "$1" "${@:3}"
  until curl --fail --silent --noproxy '*' --max-time 5 --output /dev/null "$url"; do
    if ! kill -0 $! 2>/dev/null || ((SECONDS > deadline)); then
      tail -n 20 "$work/$1.log" >&2
      fail "$1 did not start"
    fi
    sleep 0.2
  done
}
