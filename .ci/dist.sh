#!/bin/sh
# Usage: .ci/dist.sh VERSION OS-ARCH...
# Builds a static binary for each platform and packs it with the manual under dist/.
set -eu
version=$1
shift
rm -rf dist
mkdir dist

for platform in "$@"; do
	name=replcheck-$version-$platform
	mkdir "dist/$name"
	CGO_ENABLED=0 GOOS=${platform%-*} GOARCH=${platform#*-} \
		go build -trimpath -ldflags "-s -w -X replcheck/internal/cli.version=$version" -o "dist/$name/" .
	cp -R README.md docs "dist/$name/"
	rm "dist/$name"/docs/*.go
	case $platform in
	windows-*) # git is at hand wherever the source is, and zip often is not
		(
			export GIT_DIR="$PWD/dist/.git" GIT_WORK_TREE="$PWD/dist"
			git init -q
			git -C dist add -f "$name"
			git -C dist archive --format=zip -o "$name.zip" "$(git write-tree)"
			rm -rf "$GIT_DIR"
		) ;;
	*) tar -czf "dist/$name.tar.gz" -C dist "$name" ;;
	esac
	rm -rf "dist/$name"
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum replcheck-*; else shasum -a 256 replcheck-*; fi >SHA256SUMS
cat SHA256SUMS
