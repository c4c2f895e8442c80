-- Adds a gateway's share to the 10 s under way. Before that, a step that has ended goes into its
-- stream and into the hour under way, and an hour that has ended goes into its own stream. After
-- the fixed arguments come pairs of a backend's name, which is empty for the pool, and its share.
local open_step, open_hour, backends = unpack(KEYS)
local step_stream, hour_stream, step_keep_ms, history_ms = unpack(ARGV, 1, 4)
local STEP_MS, HOUR_MS = 10000, 3600000
local END = ':at' -- no backend has this name

-- Bins are written as "12:3 14:1", for three durations around 2^(12/4) ms and one around 2^(14/4).
local function read_bins(text)
  local counts, bins, total = {}, {}, 0
  for bin, count in text:gmatch('(%d+):(%d+)') do
    bin = tonumber(bin)
    if not counts[bin] then
      bins[#bins + 1] = bin
    end
    counts[bin], total = (counts[bin] or 0) + count, total + count
  end
  table.sort(bins)
  return bins, counts, total
end

local function add_bins(these, those)
  local bins, counts = read_bins(these .. ' ' .. those)
  for i, bin in ipairs(bins) do
    bins[i] = bin .. ':' .. counts[bin]
  end
  return table.concat(bins, ' ')
end

local function percentile(text, percent, longest_ms)
  local bins, counts, total = read_bins(text)
  local seen = 0
  for _, bin in ipairs(bins) do
    seen = seen + counts[bin]
    if seen * 100 >= total * percent then
      return math.min(math.floor(2 ^ (bin / 4) + 0.5), longest_ms)
    end
  end
end

local function add(open, backend, share)
  local sum = cjson.decode(redis.call('HGET', open, backend) or '{}')
  for name, value in pairs(cjson.decode(share)) do
    if type(value) == 'string' then
      sum[name] = add_bins(sum[name] or '', value)
    elseif name == 'longestMs' then
      sum[name] = math.max(sum[name] or 0, value)
    else
      sum[name] = (sum[name] or 0) + value
    end
  end
  redis.call('HSET', open, backend, cjson.encode(sum))
end

-- The sums, and what a dashboard cannot work out from them.
local function entry_of(backend, text, length_ms)
  local sum, fields = cjson.decode(text), {}
  local function put(name, value)
    fields[#fields + 1] = name
    fields[#fields + 1] = tostring(value)
  end
  local function mean(slot_ms, ms)
    return math.floor((slot_ms or 0) * 100 / ms + 0.5) / 100
  end

  local span_ms = sum.spanMs or 1
  for _, name in ipairs({'delivered', 'failed', 'failedAttempts'}) do
    sum[name] = sum[name] or 0
  end
  put('busySlots', mean(sum.busyMs, backend == '' and span_ms or math.max(span_ms, length_ms)))
  put('usableSlots', mean(sum.usableMs, span_ms))
  for name, value in pairs(sum) do
    put(name, value)
    if type(value) == 'string' then
      put(name:gsub('Bins', 'MedianMs'), percentile(value, 50, sum.longestMs or 0))
      put(name:gsub('Bins', 'P95Ms'), percentile(value, 95, sum.longestMs or 0))
    end
  end
  return fields
end

local function close(open, at, prefix, length_ms, keep_ms, next_open)
  local all = redis.call('HGETALL', open)
  for i = 1, #all, 2 do
    local backend, text = all[i], all[i + 1]
    local stream = backend == '' and prefix or prefix .. ':' .. backend
    if backend ~= END then
      -- It fails if Redis's clock has gone back, and figures are not worth the link for that.
      redis.pcall('XADD', stream, 'MAXLEN', '~', math.ceil(keep_ms / length_ms), at .. '-0',
        unpack(entry_of(backend, text, length_ms)))
      redis.call('PEXPIRE', stream, keep_ms)
      if next_open then
        add(next_open, backend, text)
      end
    end
  end
  redis.call('DEL', open)
end

local step_at = (math.floor(redis.call('TIME')[1] * 1000 / STEP_MS) + 1) * STEP_MS
redis.call('HSETNX', open_step, END, step_at)
local open_at = tonumber(redis.call('HGET', open_step, END))
if open_at ~= step_at then
  local hour_at = math.ceil(open_at / HOUR_MS) * HOUR_MS
  close(open_step, open_at, step_stream, STEP_MS, step_keep_ms, open_hour)
  redis.call('HSET', open_step, END, step_at)
  redis.call('HSET', open_hour, END, hour_at)
  if math.ceil(step_at / HOUR_MS) * HOUR_MS ~= hour_at then
    close(open_hour, hour_at, hour_stream, HOUR_MS, history_ms)
  end
end

for i = 5, #ARGV, 2 do
  add(open_step, ARGV[i], ARGV[i + 1])
  if ARGV[i] ~= '' then
    redis.call('SADD', backends, ARGV[i])
  end
end
for _, key in ipairs(KEYS) do
  redis.call('PEXPIRE', key, history_ms)
end
