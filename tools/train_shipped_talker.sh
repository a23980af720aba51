#!/bin/sh
# Retrains the talker that comes with visemic, in python/visemic/talker/grid.
#
#     tools/train_shipped_talker.sh CORPUS
#
# CORPUS is speaker 1 of GRID, with points/, phones/, lists/train.txt and lists/valid.txt.
set -eu
corpus=${1:?Name the corpus.}
shipped=$(dirname "$0")/../python/visemic/talker/grid
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Networks that listen would know only this speaker's voice, so it learns from the phones alone.
visemic train "$corpus" -o "$work/talker" --method deep --set audio_networks=0 \
  --list "$corpus/lists/train.txt" --valid "$corpus/lists/valid.txt"

rm "$work/talker/cleaning.txt"
cp "$shipped/CREDIT.txt" "$shipped/stand-ins.txt" "$work/talker"
rm -r "$shipped"
mv "$work/talker" "$shipped"
du -sk "$shipped"
