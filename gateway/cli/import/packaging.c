/* The solutions are judged on the ZIP itself, unpacked as the daemon would unpack it. A missing
 * time limit is measured first, with the accepted solutions, and the others then meet that limit.
 */
#include "gateway/cli/import/packaging.h"

#include <math.h>

#include "adapters/formats/foreign_files.h"
#include "protocol/base/file.h"

#define MEASURING_LIMIT_MS (15 * SECOND_MS) /* the most that a stock Judge0 allows */

static void judge_solutions(struct proof *proof, bool accepted)
{
    const struct foreign_problem *problem = proof->conversion->problem;

    for (size_t i = 0; i < problem->solution_count; i++)
        if ((problem->solutions[i].labels == LABEL_ACCEPTED) == accepted)
            proof_judge(proof, &problem->solutions[i]);
}

static void use_default_time(struct foreign_problem *problem, int64_t time_ms)
{
    problem->limits.time_ms = time_ms;
    foreign_differs(problem, "it has no time limit, and gets %g s", (double)time_ms / SECOND_MS);
}

static void derive_time(struct foreign_problem *problem, int64_t slowest_ms)
{
    const struct time_rule *rule = &problem->time_rule;
    double exact_ms = fmin((double)slowest_ms * rule->factor, PACKAGE_MAX_TIME_MS);

    problem->limits.time_ms = (int64_t)ceil(exact_ms / (double)rule->step_ms) * rule->step_ms;
    foreign_differs(problem,
                    "its time limit, %g s, is %g times its slowest accepted run (%lld ms), "
                    "rounded up",
                    (double)problem->limits.time_ms / SECOND_MS, rule->factor,
                    (long long)slowest_ms);
}

static void settle_time(const struct proof *proof, int64_t default_time_ms)
{
    if (proof->slowest_ms)
        derive_time(proof->conversion->problem, proof->slowest_ms);
    else
        use_default_time(proof->conversion->problem, default_time_ms);
}

static void prove(struct packaging *packaging, struct proof *proof, int64_t default_time_ms)
{
    struct foreign_problem *problem = packaging->conversion.problem;
    struct error error;

    judge_solutions(proof, true);
    if (proof->measures && !problem->refusal) {
        settle_time(proof, default_time_ms);
        if (!convert_write_package(&packaging->conversion, packaging->zip, &error))
            foreign_refuse(problem, "%s", error.text);
    }
    proof->measures = false;
    judge_solutions(proof, false);
    packaging->unverified = proof_obstacle(proof);
    if (!packaging->unverified && !proof->is_proved)
        packaging->unverified = problem->solution_count ? "no accepted solution could be judged"
                                                        : "it has no solutions";
}

/* An accepted solution that fails does not stop `judge`, which is how one finds out why it does. */
static void only_measure(struct packaging *packaging, struct proof *proof, int64_t default_time_ms)
{
    struct foreign_problem *problem = packaging->conversion.problem;

    proof->rows = json_new_array();
    judge_solutions(proof, true);
    json_object_put(proof->rows);
    if (problem->refusal) {
        foreign_differs(problem, "its time limit cannot be measured: %s", problem->refusal);
        problem->refusal = NULL;
        proof->slowest_ms = 0;
    }
    settle_time(proof, default_time_ms);
    packaging->folder = convert_and_unpack(&packaging->conversion, packaging->zip);
}

struct packaging packaging_make(struct foreign_problem *problem, struct package_limits defaults,
                                const struct prover *prover, json_object *rows)
{
    struct packaging packaging = {.conversion = convert_problem(problem),
                                  .zip = foreign_new_path(problem)};
    struct proof proof = {.prover = prover,
                          .conversion = &packaging.conversion,
                          .builds_folder = foreign_new_path(problem),
                          .rows = rows};
    struct error error;

    if (problem->refusal)
        return packaging;
    if (prover && packaging.conversion.checker.text)
        prover_choose_checker_language(prover, &packaging.conversion);
    proof.measures =
        !problem->limits.time_ms && problem->time_rule.factor > 0 && !proof_obstacle(&proof);
    if (proof.measures)
        problem->limits.time_ms = MEASURING_LIMIT_MS;
    else if (!problem->limits.time_ms)
        use_default_time(problem, defaults.time_ms);
    if (!problem->limits.memory_bytes) {
        problem->limits.memory_bytes = defaults.memory_bytes;
        foreign_differs(problem, "it has no memory limit, and gets %g MiB",
                        (double)defaults.memory_bytes / MIB);
    }
    proof.folder = packaging.folder = convert_and_unpack(&packaging.conversion, packaging.zip);
    if (!file_make_folders(proof.builds_folder, &error))
        foreign_refuse(problem, "%s", error.text);
    if (!problem->refusal && rows)
        prove(&packaging, &proof, defaults.time_ms);
    else if (!problem->refusal && proof.measures)
        only_measure(&packaging, &proof, defaults.time_ms);
    return packaging;
}
