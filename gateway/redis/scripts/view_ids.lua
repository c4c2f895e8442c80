-- One step of a search for the jobs and submissions that a text names: whole, or else as the start
-- or the end of an id, in any letter case. Answers the next cursor, which is 0 at the end, and a
-- submission and a job in turn for each match. The job is empty where the submission matched.
local ns, cursor, text = unpack(ARGV, 1, 3)
local may_start, may_end, is_held_only = ARGV[4] == '1', ARGV[5] == '1', ARGV[6] == '1'

local found = {}
local function add(submission, job)
  if submission then
    found[#found + 1] = submission
    found[#found + 1] = job
  end
end

local function add_job(job)
  add(redis.call('HGET', ns .. 'job:' .. job, 'submissionId') or
    not is_held_only and redis.call('GET', ns .. 'index:ended:' .. job), job)
end

local part = text:lower()
local function fits(id)
  id = id:lower()
  return may_start and id:sub(1, #part) == part or may_end and id:sub(-#part) == part
end

if cursor == '0' then
  add_job(text)
  if #found == 0 and (redis.call('EXISTS', ns .. 'index:held:' .. text) == 1 or
      not is_held_only and redis.call('EXISTS', ns .. 'history:' .. text) == 1) then
    add(text, '')
  end
  if #found > 0 or not (may_start or may_end) then
    return {'0', found}
  end
  for _, job in ipairs(redis.call('ZRANGE', ns .. 'jobs', 0, -1)) do
    local submission = redis.call('HGET', ns .. 'job:' .. job, 'submissionId')
    if submission and fits(submission) then
      add(submission, '')
    elseif fits(job) then
      add(submission, job)
    end
  end
end

local pattern = part:gsub('%a', function(letter) return '[' .. letter .. letter:upper() .. ']' end)
local keys = not is_held_only and redis.pcall('SCAN', cursor, 'MATCH', ns .. '*' .. pattern .. '*',
  'COUNT', 5000)
if not keys or keys.err then
  return {'0', found}
end
for _, key in ipairs(keys[2]) do
  local family, id = key:sub(#ns + 1):match('^(.*):(.*)$')
  if family == 'history' and fits(id) then
    add(id, '')
  elseif family == 'index:ended' and fits(id) then
    add_job(id)
  end
end
return {keys[1], found}
