"""The colours of all views: Okabe and Ito's set and one ramp, which suit colour-blind readers."""

INK = "#1f2933"
MUTED = "#5f6b7a"
FAINT = "#e4e8ee"
WASH = "#f4f6f9"
GREY = "#9aa5b1"
BLUE = "#0072b2"
SKY = "#56b4e9"
ORANGE = "#e69f00"
RAMP = ("#7cc4ee", "#2f8fcc", "#0a5697", "#0a1f3d")
BAND = "#eef6ee"
GREEN = "#009e73"
# Darkened to a contrast of 4.5:1 with white, since headings and badges are written in them.
PICKS = ("#b84f00", "#007a59", "#a4477a", "#8c6100", "#4a4a4a", "#6a51a3")
