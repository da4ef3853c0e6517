#!/bin/bash
# Installs a .deb, uses both programs as an ordinary user with no environment and no network, and removes it.
# Run as root: packaging/linux/check.sh dist/daftgan-*.deb. Needs xvfb, xdotool and exiftool.
set -euo pipefail
before=$(mktemp)
home=$(mktemp -d)
trap 'rm -rf "$home" "$before"; kill $(jobs -p) 2>/dev/null || true' EXIT
chown nobody "$home"
find /opt /usr/bin /usr/share/applications -maxdepth 1 | sort >"$before"
apt-get install -y -qq "$(realpath "$1")" >/dev/null

# /opt/daftgan belongs to root, so it is read-only to this user, and it is the working folder too.
user() { (cd /opt/daftgan && unshare --net setpriv --reuid=nobody --regid=nogroup --clear-groups env -i "$@"); }
mkdir "$home/in"
cp /opt/daftgan/_internal/daftgan_core/data/samples/meadow.jpg "$home/in"
chown -R nobody "$home"
user /usr/bin/daftgan doctor
time user /usr/bin/daftgan fill "$home/in/meadow.jpg" --extend 0,40,0,0 -o "$home/wide.avif"
user /usr/bin/daftgan batch --image "$home/in" --extend 20 --format tif --output "$home/out"
test "$(exiftool -s3 -ImageWidth "$home/wide.avif") $(exiftool -s3 -ImageWidth "$home/out/meadow.tif")" = "2440 2440"
user /usr/bin/daftgan plug-in gimp --folder "$home/gimp"
test -f "$home/gimp/daftgan-fill/daftgan_plugins/gimp/procedures.py"

Xvfb :87 -ac -noreset -screen 0 1400x900x24 2>/dev/null &
export DISPLAY=:87
until xdotool getmouselocation >/dev/null 2>&1; do sleep 0.2; done
original=$(sha256sum <"$home/in/meadow.jpg")
user DISPLAY=:87 HOME="$home" /usr/bin/daftgan-editor "$home/in/meadow.jpg" &
editor=$!
window=$(timeout 60 xdotool search --sync --onlyvisible --name meadow.jpg)
xdotool windowfocus --sync "$window" mousemove --window "$window" 300 600 mousedown 1 mousemove_relative 80 0 mouseup 1
xdotool key ctrl+Return sleep 5 key ctrl+alt+s sleep 2 # Fill, then Save and Return, which asks
question=$(xdotool search --onlyvisible --name '^DAFT-GAN Editor$')
xdotool windowfocus --sync "$question" key Return
timeout 60 tail --pid=$editor -f /dev/null
wait $editor
test "$(sha256sum <"$home/in/meadow.jpg")" != "$original"
test ! -s "$home/.local/share/daftgan/editor.log"

dpkg --purge daftgan >/dev/null
find /opt /usr/bin /usr/share/applications -maxdepth 1 | sort | diff "$before" -
echo "The package installs, fills and uninstalls."
