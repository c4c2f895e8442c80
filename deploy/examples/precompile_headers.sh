#!/usr/bin/env bash
# Precompiles <bits/stdc++.h> for aj-gateway's C++ builds. Run it as root on a judge's machine, and
# again after GCC is upgraded. Each standard takes about 100 MB.
#
#     precompile_headers.sh [FOLDER [STANDARD...]]
set -euo pipefail

folder=${1:-/usr/local/lib/aj-gateway/include}
standards=("${@:2}")
((${#standards[@]})) || standards=(c++11 c++17 c++2a c++2b)

umask 022
mkdir -p "$folder/bits/stdc++.h.gch"
cd "$folder"
draft=$(mktemp -d draft.XXXXXX)
trap 'cd "$folder" && rm -rf "$draft"' EXIT
folder=$PWD
cd "$draft"

# Messages name the file that included the header, so it has the name that solutions get.
echo '#include <bits/stdc++.h>' >main.cpp
for standard in "${standards[@]}"; do
    g++ -O2 "-std=$standard" -x c++-header -o header ./main.cpp
    mv header "$folder/bits/stdc++.h.gch/$standard"
done
