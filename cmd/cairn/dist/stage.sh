#!/bin/sh
# Lays out an installation of bin/cairn under the folder $1. It runs from the root of a clone.
set -eu
prefix=$1
docs=$prefix/share/doc/cairn

install -d "$prefix/bin" "$docs" "$prefix/share/bash-completion/completions" \
	"$prefix/share/zsh/site-functions" "$prefix/share/fish/vendor_completions.d"
install -m 755 bin/cairn "$prefix/bin/cairn"
bin/cairn completion bash >"$prefix/share/bash-completion/completions/cairn"
bin/cairn completion zsh >"$prefix/share/zsh/site-functions/_cairn"
bin/cairn completion fish >"$prefix/share/fish/vendor_completions.d/cairn.fish"
cp -R README.md CHANGELOG.md docs examples cmd/cairn/dist/cairn.service "$docs"

# The notices of Go and of every module that is linked in, with those of the C code in them.
{
	echo "go $("${GO:-go}" env GOROOT)/"
	"${GO:-go}" list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}/{{end}}{{end}}' ./cmd/cairn | sort -u
} | while read -r module source; do
	depth=3
	[ "$module" != go ] || depth=1
	find "$source" -maxdepth $depth -type f ! -name '*.go' \
		\( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'copyright*' -o -iname 'notice*' \) |
		while read -r notice; do
			copy=$docs/licences/$module/${notice#"$source"}
			install -d "$(dirname "$copy")"
			install -m 644 "$notice" "$copy"
		done
done
