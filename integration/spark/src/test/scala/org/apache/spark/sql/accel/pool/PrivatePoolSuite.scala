package org.apache.spark.sql.accel.pool

import scala.util.Random

import org.scalatest.funsuite.AnyFunSuite

class PrivatePoolSuite extends AnyFunSuite {
  private def task(pool: PrivatePool, id: Long) = pool.forTask(id, _ => ())

  test("a lone task takes all but the other cores' parts, and a later task gets its part") {
    val pool = new PrivatePool(400, cores = 2)
    val (first, second) = (task(pool, 1), task(pool, 2))
    assert(first.reserve(1000) == 300 && second.reserve(1000) == 100)
    first.release(1000)
    assert(first.reserve(50) == 50 && second.reserve(1000) == 100)
  }

  test("the executor gets only the common half") {
    val pool = new PrivatePool(400, cores = 2)
    assert(pool.forExecutor().reserve(1000) == 200)
    assert(task(pool, 1).reserve(1000) == 100 && task(pool, 2).reserve(1000) == 100)
  }

  test("a fragment makes only those of its own task spill") {
    val pool = new PrivatePool(400, cores = 2)
    lazy val sibling: Reservation = pool.forTask(1, bytes => sibling.release(bytes))
    pool.forTask(2, _ => fail("another task was asked to spill")).reserve(100)
    assert(sibling.reserve(200) == 200)
    assert(task(pool, 1).reserve(50) == 50 && sibling.held == 150)
  }

  test("in any order of requests, the pool is never exceeded, and a task always gets its part") {
    for (seed <- 1 to 50) withClue(s"seed $seed: ") {
      val random = new Random(seed)
      val (bytes, cores) = (1000L + random.nextInt(1000), 1 + random.nextInt(6))
      val pool = new PrivatePool(bytes, cores)
      val tasks = (1 to cores).map(task(pool, _))
      val all = pool.forExecutor() +: tasks
      for (_ <- 1 to 200) {
        val (holder, amount) = (all(random.nextInt(all.size)), random.nextInt(800).toLong)
        if (random.nextBoolean()) holder.release(amount)
        else if (holder.reserve(amount) < amount && tasks.contains(holder)) {
          assert(holder.held >= bytes / 2 / cores)
        }
        assert(all.map(_.held).sum <= bytes && pool.reservedByTasks == tasks.map(_.held).sum)
      }
    }
  }
}
