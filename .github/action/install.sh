#!/usr/bin/env bash
# Puts crdpatch on a GitHub Actions job's PATH: a release's archive, or else this source, compiled.
set -euo pipefail

repository=${CRDPATCH_REPOSITORY:-https://github.com/crdpatch/crdpatch}
releases=${CRDPATCH_RELEASES:-$repository/releases/download}
release_pattern='^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$'
moving_pattern='^v[0-9]+(\.[0-9]+)?$'
version=${VERSION:-}
folder=$RUNNER_TEMP/crdpatch-bin
mkdir -p "$folder"

fail() {
	echo "crdpatch action: $1" >&2
	exit 2
}

download() {
	local system arch archive extension=tar.gz want got
	case $RUNNER_OS in
	Linux) system=linux ;;
	macOS) system=darwin ;;
	Windows) system=windows extension=zip ;;
	*) fail "there is no archive for $RUNNER_OS" ;;
	esac
	case $RUNNER_ARCH in
	X64) arch=amd64 ;;
	ARM64) arch=arm64 ;;
	*) fail "there is no archive for $RUNNER_ARCH" ;;
	esac
	archive=crdpatch_${version#v}_${system}_$arch.$extension

	cd "$folder"
	for file in "$archive" checksums.txt; do
		curl --fail --silent --show-error --location --retry 3 --output "$file" "$releases/$version/$file" ||
			fail "cannot download $file of $version"
	done
	want=$(awk -v name="$archive" '$2 == name { print $1 }' checksums.txt)
	if command -v sha256sum >/dev/null; then
		got=$(sha256sum "$archive")
	else
		got=$(shasum -a 256 "$archive")
	fi
	[ "${got%% *}" = "$want" ] || fail "$archive does not match its checksum"
	if [ $extension = zip ]; then
		unzip -q -o "$archive" crdpatch.exe
	else
		tar -xzf "$archive" crdpatch
	fi
}

# release_behind prints the release that is on the commit of a tag such as v1.
release_behind() {
	git ls-remote --tags --sort=version:refname "$repository" | awk -v tag="$1" '
		{ name = $2; sub(/^refs\/tags\//, "", name); sub(/\^\{\}$/, "", name); commit[name] = $1; names[NR] = name }
		END {
			for (n = NR; n > 0; n--) {
				name = names[n]
				if (name ~ /^v[0-9]+\.[0-9]+\.[0-9]+$/ && index(name, tag ".") == 1 && commit[name] == commit[tag]) { print name; exit }
			}
		}'
}

if [ -z "$version" ] && [[ ${ACTION_REF:-} =~ $release_pattern || ${ACTION_REF:-} =~ $moving_pattern ]]; then
	version=$ACTION_REF
fi
if [[ $version =~ $moving_pattern ]]; then
	tag=$version
	version=$(release_behind "$tag") || version=
	[ -n "$version" ] || fail "cannot find the release that $tag stands for; name one in the version input"
fi
if [ -z "$version" ]; then
	command -v go >/dev/null || fail "name a release in the version input, or set up Go first"
	cd "$GITHUB_ACTION_PATH"
	GOTOOLCHAIN=auto GOWORK=off go build -buildvcs=false -ldflags='-s -w' -o "$folder/" ./cmd/crdpatch
elif [[ $version =~ $release_pattern ]]; then
	download
else
	fail "the version input must name a release, such as v1.2.3"
fi
echo "$folder" >>"$GITHUB_PATH"
