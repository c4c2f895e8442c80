// A probe: a program of known output.
fun main() {
    var sum = 0L

    for (c in System.`in`.readBytes())
        sum += c.toInt() and 0xFF
    println(sum)
}
