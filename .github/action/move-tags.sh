#!/usr/bin/env bash
# Points v1 and v1.2 at the release v1.2.3, once its archives are published, where it is their newest.
# install.sh finds the release behind such a tag. A pre-release moves nothing.
set -euo pipefail

release=$1
final='^v[0-9]+\.[0-9]+\.[0-9]+$'
[[ $release =~ $final ]] || exit 0
for tag in "${release%%.*}" "${release%.*}"; do
	newest=$(git tag --list --sort=version:refname "$tag.*" | grep -E "$final" | tail -n 1)
	if [ "$newest" = "$release" ]; then
		git push --force origin "$release^{commit}:refs/tags/$tag"
	fi
done
