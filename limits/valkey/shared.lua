-- What stands before each script. Times are in milliseconds, on the server's clock.
local prefix, request = KEYS[1], cjson.decode(ARGV[1])
local rateWindow, turnLife = tonumber(ARGV[2]), tonumber(ARGV[3])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function millis(nanoseconds) return math.ceil(nanoseconds / 1e6) end
local function whole(number) return string.format('%.0f', number) end

local function leasesKey(lane) return prefix .. 'leases:' .. lane end
local function rateKey(key) return prefix .. 'rate:' .. key end
local function restKey(key) return prefix .. 'rest:' .. key end
local function budgetKey(key) return prefix .. 'budget:' .. key end

-- The leases of a lane are a sorted set, by the time at which each ends.
local function lease(held, length)
  local key = leasesKey(held.lane)
  redis.call('ZADD', key, now + length, held.id)
  if redis.call('PTTL', key) < length then
    redis.call('PEXPIRE', key, length)
  end
end

local function countOf(budget)
  return tonumber(redis.call('GET', budgetKey(budget.key))) or budget.floor
end

local function addTo(budget)
  local count = math.max(countOf(budget) + budget.amount, 0)
  redis.call('SET', budgetKey(budget.key), whole(count), 'PX', whole(millis(budget.keep)))
end
