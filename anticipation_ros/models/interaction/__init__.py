"""From tracks to sub-activities and affordances, now and seconds ahead."""
