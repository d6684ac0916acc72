# frozen_string_literal: true

require_relative 'application'

# A migration around the manual's method.
class Install < ActiveRecord::Migration[6.1]
  paste('recipe.rb', self)
end

Install.migrate(:up)
