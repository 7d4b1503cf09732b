/* A random read of a large memory almost never meets a write. So where there is one, half of the
   lanes often give a port a value that it, or a port like it, had a while ago. Some flip a bit of
   that value, which finds two addresses that share a word. */

enum { RECALLED = 4 }; /* values of each port; they last for 2, 8, 32 and 128 cycles or so */

static void recall_inputs(Stimulus *stimulus, Plane *inputs, Plane *past, uint64_t *dice) {
    for (int at = 0; at < stimulus->port_count; at++) {
        const Port *port = &stimulus->ports[at], *source = port;
        if (port->width < 2) continue;
        const Port *other = &stimulus->ports[below(dice, stimulus->port_count)];
        for (int tries = 0; tries < 4 && other->width != port->width; tries++)
            other = &stimulus->ports[below(dice, stimulus->port_count)];
        if (other->width == port->width) source = other;
        int age = below(dice, RECALLED), flipped = below(dice, port->width);
        for (int part = 0; part < PARTS; part++) {
            Stream stream = open_stream(&stimulus->noise, part);
            Part unsettled = PART(stimulus->refused, part) | PART(port->wary, part);
            Part recalling = chance(&stream, 1) & 0xaaaaaaaaaaaaaaaaull & ~unsettled;
            Part flipping = chance(&stream, 2), keeping[RECALLED];
            for (int slot = 0; slot < RECALLED; slot++) keeping[slot] = chance(&stream, 2 * slot + 1);
            for (int bit = 0; bit < port->width; bit++) {
                Part old = PART(past[RECALLED * (source->start + bit) + age], part);
                Part *value = &PART(inputs[port->start + bit], part);
                *value = blend(recalling, old ^ (flipping & -(uint64_t)(bit == flipped)), *value);
                for (int slot = 0; slot < RECALLED; slot++) {
                    Part *kept = &PART(past[RECALLED * (port->start + bit) + slot], part);
                    *kept = blend(keeping[slot], *value, *kept);
                }
            }
            close_stream(&stimulus->noise, part, stream);
        }
    }
}
