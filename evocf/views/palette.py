"""The colours of all views: Okabe and Ito's set and one ramp, which suit colour-blind readers."""

INK = "#1f2933"
MUTED = "#5f6b7a"
FAINT = "#e4e8ee"
GREY = "#9aa5b1"
BLUE = "#0072b2"
SKY = "#56b4e9"
ORANGE = "#e69f00"
RAMP = ("#7cc4ee", "#2f8fcc", "#0a5697", "#0a1f3d")
PICKS = ("#d55e00", "#008a64", "#b5598c", "#a87400", "#4a4a4a", "#6a51a3")
