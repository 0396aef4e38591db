"""The methods behind `count`: closed forms for the common motifs, and a planned search for the rest."""
