#!/bin/sh
# Exits 3 if a page of a built site has a defect or fails a step, or could not be checked. The SARIF file is for code
# scanning, and the report shows each finding on its page.
set -u
mkdir -p results

uieval check examples/site --steps examples/site/steps.yaml --run pull-request --out results/screenshots \
  --fail-if 'pass_rate < 1' --fail-if 'unchecked > 0' --format sarif > results/check.sarif
status=$?
uieval stats report pull-request --kind check --out results/check.html
uieval stats pull-request --kind check
exit $status
