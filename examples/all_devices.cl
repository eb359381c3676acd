/* Counts the primes among the odd numbers from `first` on. */
kernel void all_devices(global uint *primes, uint first)
{
    uint number = first + 2 * get_global_id(0);
    for (uint divisor = 3; divisor * divisor <= number; divisor += 2) {
        if (number % divisor == 0)
            return;
    }
    atomic_inc(primes);
}
