format: 1
title: Reference suite
columns: []
rivals: ratios
