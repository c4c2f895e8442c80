-- Reads, at one instant, all that `status` shows.
local instances, backends, jobs, fingerprint, control, pool_key, unjudged = unpack(KEYS)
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

local settings = redis.call('HGETALL', control)
local pool = redis.call('GET', pool_key)
local pool_instances, slots = {}, {}
if pool then
  for _, item in ipairs(redis.call('HGETALL', pool .. ':control')) do
    table.insert(settings, item)
  end
  pool_instances = hashes(pool .. ':instances', pool .. ':instance:')
  for _, backend in ipairs(redis.call('SMEMBERS', backends)) do
    local held = redis.call('HGETALL', pool .. ':private:slots:' .. backend)
    for i = 1, #held, 2 do
      local job = held[i]:match('^job:.-:private:job:(.+)') or held[i]:match('^.-/(.+)/%d+$')
      table.insert(slots, {'backend', backend, 'instance', held[i + 1],
        'jobId', job ~= 'probe' and job or ''})
    end
  end
end

-- It changes nothing, since there is no such key, but is refused as any write would be.
local write = redis.pcall('SET', fingerprint .. ':none', '', 'XX')

return {
  redis.call('GET', fingerprint),
  redis.call('ZCARD', jobs),
  settings,
  hashes(instances, instance_prefix),
  hashes(backends, backend_prefix),
  pool and {pool:match('/(.*)'), pool_instances, slots},
  redis.call('ZCARD', unjudged),
  write and write.err,
}
