# frozen_string_literal: true

# Dumps the schema as db:schema:dump does, under the settings in config.rb.
require_relative 'application'

application = Struct.new(:config).new(Struct.new(:active_record).new(ActiveRecord::Base))
paste('config.rb', application)
connect(schema_search_path: 'public,ids')
ActiveRecord::Tasks::DatabaseTasks.structure_dump(ActiveRecord::Base.connection_db_config, 'structure.sql')
