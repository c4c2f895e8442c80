-- Takes over the jobs of instances that have stopped beating, and at a start this instance's own.
-- Answers the ids of all its jobs. One that was being worked on is charged with the crash.
local jobs = KEYS[1]
local instance, has_restarted, takes_orphans, public_prefix, private_prefix, instance_prefix =
  unpack(ARGV)

local is_orphaned = {[instance] = has_restarted == '1'}
local ids = {}
for _, id in ipairs(redis.call('ZRANGE', jobs, 0, -1)) do
  local public, private = public_prefix .. id, private_prefix .. id
  local owner = redis.call('HGET', private, 'owner')

  if owner and is_orphaned[owner] == nil then
    is_orphaned[owner] = takes_orphans == '1' and redis.call('EXISTS', instance_prefix .. owner) == 0
  end
  if is_orphaned[owner] then
    redis.call('HSET', private, 'owner', instance)
    redis.call('HINCRBY', private, 'epoch', 1)
    if owner ~= instance then
      redis.call('HSET', private, 'formerOwner', owner)
    end
    if redis.call('HGET', public, 'state') ~= 'claimed' then
      redis.call('HINCRBY', private, 'crashes', 1)
    end
    redis.call('HSET', public, 'owner', instance, 'state', 'claimed')
  end
  if is_orphaned[owner] or owner == instance then
    ids[#ids + 1] = id
  end
end
return ids
