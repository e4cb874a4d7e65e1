BIN := node_modules/.bin
export DENO_NO_UPDATE_CHECK := 1
export DO_NOT_TRACK := 1

SOURCE := $(shell find cmd lib scripts -name '*.ts' ! -name '*[.-]test.ts' ! -path '*/render/page/*' ! -path '*/check/page/*' ! -path '*/versions/*/page.ts' ! -path '*/report/client/*')
A2UI_PAGE := lib/a2ui/render/page.generated.json
REPORT_PAGE := lib/report/page.generated.json
WEB := dist/web/index.json
VENV := .cache/python
PYTHON_TOOLS := $(VENV)/installed

.PHONY: build npm-package release docs demo demo-reply check fmt test test-clip test-install test-latex test-slurm test-setup
.PHONY: test-arm test-gpu test-trl python-tools test-python test-quick test-slow
.PHONY: bench bench-render bench-scale bench-judge bench-a2ui bench-stats bench-serve bench-reward

# PLATFORM=linux-arm64 builds or releases for that platform instead of this machine's. The environment does not set it.
PLATFORM :=

build: node_modules/.package-lock.json $(A2UI_PAGE) $(REPORT_PAGE) $(WEB)
	$(BIN)/bun scripts/build.ts $(PLATFORM)

npm-package: dist/npm/THIRD-PARTY-LICENSES.txt

dist/npm/THIRD-PARTY-LICENSES.txt: node_modules/.package-lock.json $(A2UI_PAGE) $(REPORT_PAGE) $(WEB) package.json $(shell find cmd lib scripts licenses -type f)
	$(BIN)/bun scripts/build-npm.ts

release: build
	$(BIN)/bun scripts/release.ts $(PLATFORM)

docs: build
	$(BIN)/bun scripts/command-reference.ts > docs/cli.md

# Scores copies of five sample widgets with every metric whose weights are available. If there is a browser, it also
# renders and scores a model's reply.
demo: build
	@mkdir -p results/demo/gt results/demo/widgets
	@cp testdata/parity/gt/gt_000[1-5].png results/demo/gt
	@cp -R testdata/parity/pred/image_000[1-5] results/demo/widgets
	dist/uieval bench --gt_dir results/demo/gt --pred_dir results/demo/widgets --metrics available --store results/demo/store --force
	@echo "Each widget's scores and pictures are in results/demo/widgets/image_*/, and the workbooks in results/demo/widgets/.analysis/."
	@if $(BIN)/bun scripts/require-browser.ts 2>/dev/null; then $(MAKE) --no-print-directory demo-reply; \
	else echo "No reply was scored from its code, as that needs Chromium or Chrome. dist/uieval doctor says how to get one."; fi

demo-reply:
	@mkdir -p results/demo/reply-gt results/demo/replies
	@cp testdata/demo/gt.png results/demo/reply-gt/steps.png
	@cp testdata/demo/reply.md results/demo/replies/steps.md
	dist/uieval bench --gt_dir results/demo/reply-gt --pred_dir results/demo/replies --metrics available --store results/demo/store --force
	@echo "The reply's code, its render and its scores are in results/demo/replies/.analysis/report.html."

test: check build npm-package test-setup test-python
	$(BIN)/bun test --parallel --timeout 180000

# The tests that need no build, browser or weights. The others are named *.e2e.test.ts.
test-quick: $(REPORT_PAGE)
	@$(BIN)/bun test --parallel --timeout 180000 $(shell find ./cmd ./lib ./testing -name '*.test.ts' ! -name '*.e2e.test.ts')

test-python: build test-setup $(PYTHON_TOOLS)
	cd python && ../$(VENV)/bin/python -B -m unittest discover --start-directory tests

# The tests that would take `make test` past eight minutes on two cores. They are named *.slow-test.ts.
test-slow: build npm-package test-setup
	PARITY=all $(BIN)/bun test --parallel --timeout 180000 ./lib/metrics/parity.e2e.test.ts \
		$(shell find ./cmd ./lib ./testing -name '*.slow-test.ts')

# Installs the release archive, the npm tarball and HEAD's git URL, and tries each.
# ONLY=WORDS runs only the tests whose names contain those words.
test-install: release test-setup
	$(BIN)/bun test --timeout 900000 --test-name-pattern "$(ONLY)" ./testing/install.ts

# Builds linux-arm64 on an x64 Linux machine, and tests it under qemu-user. PAIRS is the number of pairs that the networks
# score (default: 2), and QEMU the path of another qemu-aarch64. ONLY is as for test-install.
test-arm: build test-setup
	$(BIN)/bun scripts/build.ts linux-arm64
	$(BIN)/bun test --timeout 7200000 --test-name-pattern "$(ONLY)" ./testing/arm.ts

# Compares CLIP's scores with the recorded ones. This downloads 605 MB.
test-clip: build test-setup
	dist/uieval models pull --clip --to .cache/weights
	$(BIN)/bun test ./testing/clip.ts

# Scores the recorded pairs on this machine's GPU, and times it beside the CPU. GPU is cuda or webgpu; by default, cuda
# if there is an NVIDIA driver.
test-gpu: build
	$(BIN)/bun scripts/test-weights.ts
	$(BIN)/bun scripts/test-gpu.ts $(GPU)

# Compiles the LaTeX tables with pdflatex, and leaves the pages in .cache/latex.
test-latex: build
	$(BIN)/bun test --timeout 180000 ./testing/latex.ts

# Runs the sbatch scripts on a real Slurm, which it starts on this machine.
test-slurm: build
	$(BIN)/bun test ./scripts/slurm/array.slurm-test.ts

# Trains a tiny model with the real TRL for a few steps, and kills the server midway. If TRL_PYTHON already has PyTorch,
# such as a CPU-only build, that is used. Otherwise pip installs it.
test-trl: build .cache/trl/installed
	PYTHONPATH=python:python/tests HF_HUB_OFFLINE=1 .cache/trl/bin/python -B -m unittest --buffer python/tests/real_trl/test_grpo.py

.cache/trl/installed: python/tests/real_trl/requirements.txt
	$(or $(TRL_PYTHON),python3) -m venv --system-site-packages .cache/trl
	.cache/trl/bin/python -m pip install --quiet --disable-pip-version-check torch --requirement $<
	@touch $@

test-setup: node_modules/.package-lock.json
	$(BIN)/bun scripts/require-browser.ts
	$(BIN)/bun scripts/test-weights.ts

# Times bench against the Python tool, which it installs. PARTS="nine start" runs only those parts.
bench: build test-setup
	$(if $(filter-out design2code matching pictures rate,$(or $(PARTS),all)),scripts/benchmarks/reference/install.sh $(CURDIR)/.cache/reference .cache/weights)
	$(BIN)/bun scripts/benchmarks/metrics.ts $(PARTS)

# Times render against two baselines: a new browser for each item, and a new tab for each. It also times check against
# Playwright with axe-core. PARTS takes any of speed, memory, check and check-memory.
bench-render: build
	$(BIN)/bun scripts/benchmarks/render.ts $(PARTS)

# Times stats, compare and agree on 200,000 ids, and the report on 1,000 samples. PARTS takes records or report.
bench-stats: build
	$(BIN)/bun scripts/benchmarks/stats.ts $(PARTS)

# Times bench on 1,000 and on 10,000 small pairs. COUNTS="10000 100000" sets other numbers.
bench-scale: build
	$(BIN)/bun scripts/benchmarks/scale.ts $(COUNTS)

# Runs the judge against the fake providers. PARTS takes any of rpm, tpm, generate, openai, anthropic and gemini.
bench-judge: build
	$(BIN)/bun scripts/benchmarks/judge.ts $(PARTS)

# Measures the reward. PARTS chooses among triples, ladders, pages, climb and speed. PAGES is a folder of HTML files to make
# ladders of. BASELINE is uieval 0.3.0's executable, which is otherwise built into .cache.
bench-reward: build
	$(BIN)/bun scripts/benchmarks/reward.ts $(PARTS) $(if $(PAGES),--pages $(PAGES)) $(if $(BASELINE),--baseline $(BASELINE))

# Sends serve 10,000 requests from 64 clients, then scores on three servers while killing one, and checks every answer.
# COUNT and METRICS take others.
bench-serve: build
	$(BIN)/bun scripts/benchmarks/serve.ts $(or $(COUNT),10000) $(or $(METRICS),reward)

# Times the A2UI validator against plain Ajv, and times the renderer.
bench-a2ui: build
	$(BIN)/bun scripts/benchmarks/a2ui.ts

check: node_modules/.package-lock.json $(A2UI_PAGE) $(REPORT_PAGE) $(PYTHON_TOOLS)
	$(VENV)/bin/ruff format --check --quiet
	$(VENV)/bin/ruff check --quiet
	$(VENV)/bin/mypy --strict --cache-dir .cache/mypy --no-error-summary python/uieval
	$(BIN)/deno fmt --check --quiet
	$(BIN)/deno lint --quiet
	@echo "deno check"; $(BIN)/deno check --quiet $(SOURCE)
	$(BIN)/deno check --quiet lib/report/client/main.ts $(wildcard lib/a2ui/versions/*/page.ts lib/check/page/*.ts) $(filter-out %.test.ts,$(wildcard lib/render/page/*.ts lib/render/page/*/*.ts))

fmt: node_modules/.package-lock.json $(PYTHON_TOOLS)
	$(BIN)/deno fmt --quiet
	$(VENV)/bin/ruff check --quiet --select I --fix
	$(VENV)/bin/ruff format --quiet

python-tools: $(PYTHON_TOOLS)

# The system's pip installs into the venv, so the venv needs no pip, and Debian does not need python3-venv.
$(PYTHON_TOOLS): python/requirements-dev.txt
	python3 -m venv --clear --without-pip $(VENV)
	python3 -m pip --python $(VENV)/bin/python install --quiet --no-deps --no-compile --disable-pip-version-check \
		--root-user-action ignore --requirement $<
	@touch $@

$(A2UI_PAGE): node_modules/.package-lock.json scripts/build-a2ui-page.ts $(wildcard lib/a2ui/render/page/* lib/a2ui/versions/*/page.ts)
	$(BIN)/bun scripts/build-a2ui-page.ts

$(REPORT_PAGE): node_modules/.package-lock.json scripts/build-report-page.ts lib/report/filter.ts $(wildcard lib/report/client/*)
	$(BIN)/bun scripts/build-report-page.ts

$(WEB): node_modules/.package-lock.json scripts/build-web.ts $(wildcard scripts/web/* lib/check/page/* lib/render/page/*.ts lib/render/page/*/*) lib/render/shipped-fonts.ts lib/render/cdn-address.ts
	$(BIN)/bun scripts/build-web.ts

# An install that was interrupted, or that ran no scripts, looks up to date but leaves a Bun that does not run.
ifeq ($(shell $(BIN)/bun --version 2>/dev/null),)
.PHONY: node_modules/.package-lock.json
endif

node_modules/.package-lock.json: package-lock.json
	npm install --no-save --no-audit --no-fund --loglevel error --ignore-scripts
	npm rebuild --loglevel error bun deno
	@touch $@
