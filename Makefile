# Building and installing use the PostgreSQL that PG_CONFIG names. scripts/tasks.mk has the other targets.
PG_CONFIG ?= pg_config

VERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" pg_snowflake.control)
PG_VERSION_TEXT := $(shell $(PG_CONFIG) --version 2>/dev/null)
MAJOR := $(shell echo '$(PG_VERSION_TEXT)' | sed 's/^PostgreSQL \([0-9]*\).*/\1/')
# pg19/ has a manifest of its own, over the same sources.
CRATE := $(if $(filter 19,$(MAJOR)),pg19,.)
# On macOS, Rust names libraries .dylib, and so does PostgreSQL from 16.
BUILT_SUFFIX := $(if $(filter Darwin,$(shell uname -s)),.dylib,.so)
MODULE := pg_snowflake$(if $(filter 15,$(MAJOR)),.so,$(BUILT_SUFFIX))
# One directory an installation, so that "sudo make install" finds its build and needs no cargo.
BUILD := target/build/$(MAJOR)-$(shell $(PG_CONFIG) 2>/dev/null | cksum | cut -d' ' -f1)
LIBRARY := $(BUILD)/$(MODULE)
# Each of them is upgraded by the script that installs this version.
EARLIER_VERSIONS := 0.1.0 0.2.0 0.3.0
# Without a pg_config, these would be / and /extension.
pg_dir = $(if $(PG_VERSION_TEXT),$(shell $(PG_CONFIG) --$1),$(error PG_CONFIG must name a pg_config, not "$(PG_CONFIG)"))
LIBRARY_DIR = $(DESTDIR)$(call pg_dir,pkglibdir)
EXTENSION_DIR = $(DESTDIR)$(call pg_dir,sharedir)/extension

.PHONY: all install install-registry portable install-portable uninstall clean
.DELETE_ON_ERROR:

all: $(LIBRARY)

# RUST_TARGET and CARGO_FLAGS are for building for another processor.
$(LIBRARY): $(CRATE)/Cargo.toml $(CRATE)/Cargo.lock build.rs $(shell find src -name '*.rs')
	$(if $(filter 15 16 17 18 19,$(MAJOR)),,$(error PG_CONFIG must name the pg_config of PostgreSQL 15 to 19, not "$(PG_CONFIG)"))
	@test -e "$$($(PG_CONFIG) --includedir-server)/postgres.h" || \
		{ echo "The server's headers are missing: install postgresql-server-dev-$(MAJOR)." >&2; exit 1; }
	@$(if $(filter --ignore-rust-version,$(CARGO_FLAGS)),:,scripts/build/need-rust.sh $(CRATE) $(MAJOR))
	PGRX_PG_CONFIG_PATH="$$(command -v $(PG_CONFIG))" cargo build --locked --release --lib \
		--manifest-path $(CRATE)/Cargo.toml --target-dir target --no-default-features --features pg$(MAJOR) \
		$(RUST_TARGET:%=--target %) $(CARGO_FLAGS)
	mkdir -p $(BUILD)
	cp target/$(RUST_TARGET:%=%/)release/libpg_snowflake$(BUILT_SUFFIX) $@

# $(call install_scripts,EXTENSION,ARGUMENT OF sql.sh,VERSIONS THAT IT UPGRADES)
define install_scripts
umask 022; mkdir -p '$(EXTENSION_DIR)'
umask 022; scripts/build/sql.sh $2 >'$(EXTENSION_DIR)/$1--$(VERSION).sql'
cd '$(EXTENSION_DIR)' && for earlier in $3; do \
	install -m 644 $1--$(VERSION).sql $1--$$earlier--$(VERSION).sql || exit; \
done
endef

# This needs neither Rust nor the server's headers.
install-registry:
	$(call install_scripts,pg_snowflake_registry,registry,$(filter-out 0.1.0,$(EARLIER_VERSIONS)))
	install -m 644 sql/registry/pg_snowflake_registry.control '$(EXTENSION_DIR)'

# The library is renamed into place, so that a running server never finds it missing or half written.
install: all install-registry
	umask 022; mkdir -p '$(LIBRARY_DIR)'
	install -m 755 $(LIBRARY) '$(LIBRARY_DIR)/$(MODULE).new'
	mv -f '$(LIBRARY_DIR)/$(MODULE).new' '$(LIBRARY_DIR)/$(MODULE)'
	$(call install_scripts,pg_snowflake,native,$(EARLIER_VERSIONS))
	install -m 644 pg_snowflake.control '$(EXTENSION_DIR)'

# These two need neither Rust nor the server's headers, and the first needs no PostgreSQL.
SCHEMA = ids
portable: export SCHEMA := $(SCHEMA)
portable:
	mkdir -p target/portable
	scripts/build/sql.sh core "$$SCHEMA" >target/portable/draft
	mv target/portable/draft target/portable/pg_snowflake.sql
	scripts/build/sql.sh convert "$$SCHEMA" >target/portable/pg_snowflake_convert.sql
	scripts/build/sql.sh portable >target/portable/pg_snowflake_tle.sql

install-portable:
	@! grep -qs module_pathname '$(EXTENSION_DIR)/pg_snowflake.control' || \
		{ echo "The native edition is installed there. If no database uses it, run make uninstall first." >&2; exit 1; }
	$(call install_scripts,pg_snowflake,portable,$(filter-out 0.1.0 0.2.0,$(EARLIER_VERSIONS)))
	umask 022; sed '/^module_pathname/d; s/^superuser = .*/superuser = false/' pg_snowflake.control >'$(EXTENSION_DIR)/pg_snowflake.control'

uninstall:
	rm -f '$(LIBRARY_DIR)/$(MODULE)' '$(EXTENSION_DIR)/pg_snowflake.control' \
		'$(EXTENSION_DIR)'/pg_snowflake--*.sql '$(EXTENSION_DIR)/pg_snowflake_registry.control' \
		'$(EXTENSION_DIR)'/pg_snowflake_registry--*.sql

clean:
	rm -rf target

include scripts/tasks.mk
