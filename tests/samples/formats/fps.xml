<?xml version="1.0" encoding="UTF-8"?>
<fps version="1.4">
  <item>
    <title>Sum</title>
    <time_limit unit="s">3</time_limit>
    <memory_limit unit="mb">256</memory_limit>
    <description><![CDATA[<p>Add two numbers.</p>]]></description>
    <sample_input>1 2</sample_input>
    <sample_output>3</sample_output>
    <test_input>400 500</test_input>
    <test_output>900</test_output>
    <solution language="Python"><![CDATA[print(sum(map(int, input().split())))
]]></solution>
  </item>
</fps>
