-- Reads, at one instant, all that `status` shows.
local instances, backends, jobs, fingerprint, control = unpack(KEYS)
local instance_prefix, backend_prefix = unpack(ARGV)

local function hashes(set, prefix)
  local found = {}
  local members = redis.call('SMEMBERS', set)
  table.sort(members)
  for _, member in ipairs(members) do
    local fields = redis.call('HGETALL', prefix .. member)
    if #fields > 0 then
      found[#found + 1] = fields
    end
  end
  return found
end

return {
  redis.call('GET', fingerprint),
  redis.call('ZCARD', jobs),
  redis.call('HGETALL', control),
  hashes(instances, instance_prefix),
  hashes(backends, backend_prefix),
}
