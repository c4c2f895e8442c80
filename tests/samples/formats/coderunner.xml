<?xml version="1.0" encoding="UTF-8"?>
<quiz>
  <question type="category"><category><text>Week 1</text></category></question>
  <question type="coderunner">
    <name><text>Sum</text></name>
    <questiontext format="html"><text><![CDATA[<p>Add two numbers.</p>]]></text></questiontext>
    <coderunnertype>python3</coderunnertype>
    <allornothing>0</allornothing>
    <answer><![CDATA[print(sum(map(int, input().split())))
]]></answer>
    <testcases>
      <testcase useasexample="1" mark="0.5000000">
        <testcode><text></text></testcode>
        <stdin><text>4 5</text></stdin>
        <expected><text>9</text></expected>
      </testcase>
      <testcase useasexample="0" mark="1.0000000">
        <stdin><text>400 500</text></stdin>
        <expected><text>900</text></expected>
      </testcase>
    </testcases>
  </question>
</quiz>
