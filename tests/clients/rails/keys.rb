# frozen_string_literal: true

# Writes schema.rb, and prints a new order with its item as JSON.
require_relative 'application'

ActiveRecord::Schema.define do
  paste('create_orders.rb', self)
  create_table(:items, id: :bigint, default: -> { 'ids.snowflake_next()' }) { |table| table.references :order }
end
File.open('schema.rb', 'w') { |file| ActiveRecord::SchemaDumper.dump(ActiveRecord::Base.connection, file) }

# The base of the models.
class ApplicationRecord < ActiveRecord::Base
  self.abstract_class = true
  paste('serialize.rb', self)
end

class Item < ApplicationRecord; end

# Has items, so that its JSON has nested records.
class Order < ApplicationRecord
  has_many :items
end

puts Order.create!(item: 'tea', items: [Item.new]).to_json(include: :items)
