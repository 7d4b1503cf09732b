/* Whole sequences for other simulators: some as they end, and at last those that went furthest. */

enum { MOST_RESERVED = 100000 };

static void add_sample(Search *search, Trail trail, int64_t most) {
    Request *request = search->request;
    int64_t cycles = MIN(MIN(trail.cycles, most), request->samples - search->sampled);
    if (cycles <= 0) return;
    uint64_t *rows = request->sample_rows + search->sampled * words_for(search->history.width);
    write_rows(&search->history, trail, cycles, rows);
    request->sample_ends[request->sample_count++] = search->sampled += cycles;
}

/* No sequence may crowd out the rest. */
static int64_t longest_sample(const Search *search) { return 1 + search->request->samples / 3; }

/* Spreads the samples evenly over the run. */
static void offer_sample(Search *search, Trail trail) {
    const Request *request = search->request;
    bool choosy = request->samples < request->cycles / 2;
    if (!request->samples || trail.cycles > longest_sample(search) / (choosy ? 4 : 1)) return;
    int64_t reserved =
        MIN(request->samples * (choosy ? 2 : 1) / 3, MOST_RESERVED + request->longest);
    int64_t progress = MIN(1024, 1024 * request->simulated / request->cycles);
    if (search->sampled < (request->samples - reserved) * progress / 1024)
        add_sample(search, trail, trail.cycles);
}

static void finish_samples(Search *search) {
    Request *request = search->request;
    request->ordinary_samples = request->sample_count;
    add_sample(search, search->longest_trail, longest_sample(search));
    /* The rarest of each shelf in turn. */
    for (bool found = true; found && search->sampled < request->samples;) {
        found = false;
        for (int at = 0; at < 2 * KINDS; at++) {
            Shelf *shelf = &search->shelves[at / KINDS][at % KINDS];
            if (!shelf->count) continue;
            found = true;
            uint32_t rarest = 0;
            for (uint32_t other = 1; other < shelf->count; other++)
                if (shelf->bins[shelf->snapshots[other].bin].hits <
                    shelf->bins[shelf->snapshots[rarest].bin].hits)
                    rarest = other;
            /* To the end of its epoch, so that what the state leads to is seen as well. */
            Trail trail = shelf->snapshots[rarest].trail;
            if (trail.steps < 64)
                trail.cycles += __builtin_popcountll(trail.chunk->legal >> trail.steps);
            trail.steps = search->history.epoch;
            if (trail.cycles <= longest_sample(search) / 2) add_sample(search, trail, trail.cycles);
            drop_snapshot(shelf, rarest, &search->history, &search->memories);
        }
    }
    for (int lane = search->lanes; lane--;)
        if (search->trails[lane].chunk != search->longest_trail.chunk)
            add_sample(search, search->trails[lane], request->longest);
}
