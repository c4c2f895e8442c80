// Keeps so many MiB alive, in large blocks or in small objects, and makes garbage meanwhile.
package week3

class Node(val next: Node?, val a: Long = 0, val b: Long = 0)

fun make(small: Boolean): Any? =
    if (small) (1..32768).fold(null as Node?) { next, _ -> Node(next) } else ByteArray(1 shl 20)

fun down(levels: Int): Int = if (levels == 0) 0 else down(levels - 1) + 1

object Solution {
    @JvmStatic
    fun main(args: Array<String>) {
        val (how, size) = readLine()!!.split(" ")
        val mib = size.toInt()
        val kept = arrayOfNulls<Any>(mib)

        when (how) {
            "deep" -> down(mib)
            "array" -> kept[0] = ByteArray(mib shl 20)
            else -> for (i in 0 until 4 * mib) kept[i % mib] = make(how == "objects")
        }
        println(if (kept.size == mib) "ok" else "")
    }
}
