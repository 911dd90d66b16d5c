#!/bin/sh
# Fails if a text or a page gives a period that content/career.md does not.
set -eu

period='[0-9]{4}-[0-9]{2} to [0-9]{4}-[0-9]{2}'
known=$(grep -oE "$period" content/career.md)
if grep -rnoE "$period" content site | grep -vF "$known"; then
    echo "These periods are not in content/career.md."
    exit 1
fi
