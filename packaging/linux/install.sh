#!/bin/sh
# Adds this folder's programs to your menu and to ~/.local/bin. With --remove, takes them out again.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/daftgan-editor.desktop
icon=$data/icons/hicolor/256x256/apps/daftgan-editor.png

if [ "${1:-}" = --remove ]; then
    rm -f "$entry" "$icon" "$HOME/.local/bin/daftgan" "$HOME/.local/bin/daftgan-editor"
    exit
fi
mkdir -p "$HOME/.local/bin" "$(dirname "$entry")" "$(dirname "$icon")"
ln -sf "$here/daftgan" "$here/daftgan-editor" "$HOME/.local/bin/"
cp "$here/_internal/daftgan_core/data/icon.png" "$icon"
{
    grep -v '^Exec=' "$here/daftgan-editor.desktop"
    printf 'Exec="%s" %%f\n' "$HOME/.local/bin/daftgan-editor"
} >"$entry"
