# frozen_string_literal: true

# A process of an application that writes before and after its migrations run.
require_relative 'application'
load 'models.rb'

def write
  Item.find_by!(order_id: Item.create!(order_id: Order.create!.id).order_id).dup.save!
end

write
# Another process migrates, since that would make this one forget its columns.
_, status = Process.wait2(fork { connect && migrate })
abort 'the migration failed' unless status.success?
write
