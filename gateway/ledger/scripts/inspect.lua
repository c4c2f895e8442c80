-- Reads what `doctor` checks. An account may be denied INFO and still serve a gateway.
local info = redis.pcall('INFO')

return {redis.call('GET', KEYS[1]), type(info) == 'string' and info}
