# frozen_string_literal: true

# What Rails would set up. The tests save the manual's recipes in the working directory.
require 'active_record'
require 'digest'
require 'json'

def connect(**options)
  ActiveRecord::Base.establish_connection(adapter: 'postgresql', database: ENV.fetch('PGDATABASE'), **options)
end

def migrate
  ActiveRecord::MigrationContext.new('migrate', ActiveRecord::SchemaMigration).migrate
end

# Runs a recipe as if it were written in the body of a class or a block.
def paste(file, into)
  into.is_a?(Class) ? into.class_eval(File.read(file), file) : into.instance_eval(File.read(file), file)
end

connect
ActiveRecord::Migration.verbose = false
# From version 7, Rails inserts every column.
ActiveRecord::Base.partial_writes = false
