# Keeps so many MiB alive, in large blocks or in small objects, and makes garbage meanwhile.
def make(small)
  small ? (1..(1 << 20) / 40).reduce(nil) { |head, i| [head, i] } : "x" * (1 << 20)
end

def down(levels)
  levels.zero? ? 0 : down(levels - 1) + 1
end

how, size = gets.split
mib = size.to_i
kept = []
case how
when "deep" then down(mib)
when "array" then kept << "x" * (mib << 20)
else (4 * mib).times { |i| kept[i % mib] = make(how == "objects") }
end
puts "ok"
