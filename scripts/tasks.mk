# Testing, measuring and packaging. Each target installs what it needs, and works on a private copy of
# PostgreSQL, whose major version PG chooses. docs/internals/development.md lists them, and their variables.

SCRIPTED_TESTS := $(addprefix test-,arm clients cron image-volume memcheck package patroni portable upgrade)
RULES := demo test-citus test-matrix test-planner test-settings bench soak
.PHONY: test lint lint-pg19 package $(SCRIPTED_TESTS) $(RULES)

test lint:
	@scripts/$@/all.sh

$(SCRIPTED_TESTS) lint-pg19:
	@scripts/$(patsubst test-%,test/%,$(@:lint-%=lint/%)).sh

package:
	@scripts/build/package.sh

$(RULES): SHELL := bash
installed = @source scripts/common.sh; use_postgres; need_packages libfaketime; install_extension;

demo:
	$(installed) start_throwaway_server; run_quick_start

test-citus:
	$(installed) [[ -e $$($$PG_CONFIG --sharedir)/extension/citus.control ]] || \
		die "these tests need Citus 13.2 or later, installed for $$PG_CONFIG"; \
		run_tests citus --test-threads 2

# test-upgrade builds every release, and those before 0.3.0 don't run on 19.
test-matrix:
	source scripts/common.sh; export UPGRADE_FROM=$${SUPPORTED_MAJORS[0]}; \
		for major in "$${SUPPORTED_MAJORS[@]}"; do $(MAKE) test test-upgrade test-portable PG=$$major; done; \
		$(MAKE) test test-portable PG=19

test-planner:
	$(installed) run_tests planner --nocapture --test-threads 1

# The tests that are left out choose the caller's settings themselves.
test-settings:
	$(installed) SNOWFLAKE_ODD=1 run_tests cluster --test-threads 4 \
		converting:: online:: partitions:: following:: monitoring::check \
		--skip users_code_runs_under_the_callers_settings --skip under_any_settings_of_the_client

bench:
	$(installed) need_packages valgrind; \
		SNOWFLAKE_BINDIR=$$BINDIR cargo run --locked --quiet --package bench --bin bench

soak:
	$(installed) SNOWFLAKE_EDITION=$(EDITION) SNOWFLAKE_BINDIR=$$BINDIR \
		cargo run --locked --quiet --package bench --bin soak
