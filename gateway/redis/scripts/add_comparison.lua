-- Counts one copy for a shadow. Each entry has the totals before it, so that two entries give the
-- counts of any range. The fields of a difference, if it is one, follow the fixed arguments.
local comparisons, differences = unpack(KEYS)
local is_skipped, max_comparisons, max_differences, keep_ms = unpack(ARGV, 1, 4)

local last = redis.call('XREVRANGE', comparisons, '+', '-', 'COUNT', 1)[1]
local copies = last and last[2][2] + 1 or 0
local skipped = last and last[2][4] + last[2][6] or 0

redis.call('XADD', comparisons, 'MAXLEN', '~', max_comparisons, '*',
  'copies', copies, 'skipped', skipped, 'isSkipped', is_skipped)
redis.call('PEXPIRE', comparisons, keep_ms)
if #ARGV > 4 then
  redis.call('XADD', differences, 'MAXLEN', '~', max_differences, '*', unpack(ARGV, 5))
end
redis.call('PEXPIRE', differences, keep_ms)
