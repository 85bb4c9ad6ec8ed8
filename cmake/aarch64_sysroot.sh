#!/usr/bin/env bash
# aarch64_sysroot.sh FOLDER: unpacks the arm64 libraries of Debian 12 that npusan needs into FOLDER.
# apt gets a state of its own, so this needs no root and adds no architecture to the system.
set -euo pipefail
sysroot=$(realpath -m "${1:?name a folder}")
packages='libprotobuf-dev libzstd-dev libabsl-dev libcli11-dev nlohmann-json3-dev libdw-dev
          zlib1g-dev liblzma-dev libbz2-dev'
[[ -f $sysroot/packages && $(<"$sysroot/packages") == "$packages" ]] && exit

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
# Under root, apt downloads as another user.
chmod 755 "$state"
mkdir -p "$state"/{lists,archives}/partial
touch "$state/status"
cat >"$state/apt.conf" <<END
#clear APT::Update;
#clear APT::Architectures;
APT::Architecture "arm64";
APT::Architectures { "arm64"; };
Dir::State "$state";
Dir::State::status "$state/status";
Dir::Cache "$state";
Dir::Etc::Preferences "$state/preferences";
END
# The system's sources may also list other releases and other makers.
cat >"$state/preferences" <<END
Package: *
Pin: release o=Debian,n=bookworm*
Pin-Priority: 990

Package: *
Pin: release o=*
Pin-Priority: -1
END

echo "dev: fetching Debian's arm64 libraries into $sysroot" >&2
apt=(apt-get -c "$state/apt.conf" -qq)
# shellcheck disable=SC2086
if ! "${apt[@]}" update || ! "${apt[@]}" install --download-only --no-install-recommends $packages; then
  echo "dev: apt could not fetch Debian 12's arm64 packages, so nothing was built for aarch64" >&2
  exit 1
fi

mkdir -p "$sysroot/DEBIAN"
for package in "$state"/archives/*.deb; do
  dpkg-deb --extract "$package" "$sysroot"
  dpkg-deb --control "$package" "$package.control"
done
# From these, dpkg-shlibdeps learns which packages our .deb depends on.
for list in shlibs symbols; do cat "$state"/archives/*.control/$list >"$sysroot/DEBIAN/$list"; done
echo "$packages" >"$sysroot/packages"
