#include "backends/cpu/trial.h"

enum { FEWEST_PAIRS = 12, MOST_PAIRS = 300 };

/* Of the mean difference: 3% of the time. */
static const double margin = 0.015;
static const double standard_errors = 2.5;

enum sl_verdict sl_trial_add(struct sl_trial *trial, double champion, double challenger)
{
    /* A thread that was interrupted moves the difference by at most 1, and the weight not at all. */
    double difference = (challenger - champion) / (challenger + champion) + margin;
    double weight = SL_MIN(champion, challenger);
    trial->weight += weight;
    trial->weight_squares += weight * weight;
    trial->sum += weight * difference;
    trial->sum_squares += weight * difference * difference;
    if (++trial->pairs < FEWEST_PAIRS)
        return SL_VERDICT_OPEN;

    double mean = trial->sum / trial->weight;
    double variance = trial->sum_squares / trial->weight - mean * mean;
    double effective_pairs = trial->weight * trial->weight / trial->weight_squares;
    bool is_clear = effective_pairs * 2 >= FEWEST_PAIRS &&
                    mean * mean * effective_pairs > standard_errors * standard_errors * variance;
    if (!is_clear && trial->pairs < MOST_PAIRS)
        return SL_VERDICT_OPEN;
    return mean < 0 ? SL_VERDICT_WON : SL_VERDICT_LOST;
}

double sl_trial_ratio(const struct sl_trial *trial)
{
    double difference = trial->pairs ? trial->sum / trial->weight - margin : 0;
    return (1 + difference) / (1 - difference);
}
