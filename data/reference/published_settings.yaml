# The settings behind published.csv. Under any others, the comparison with it does not apply.
seeds: {data: 42, cv: 42, model: 42, noise: 0}
folds: 5
judge: {max_iter: 3000}
table: {rows: 1000, weights: [2, 1.5, -1, 0.8, 0.5], copy_noise: 0.3, noise_columns: 15}
constants: {variance: 0.01, share: 0.95, rescale: 1000}
correlation: {threshold: 0.9}
anova: {few: 5, many: 10}
forest: {trees: 300, min_leaf: 2, shuffles: 10}
l1: {grid: [0.01, 0.03, 0.1, 0.3, 1, 3], C: 0.03}
rfe: {keep: 5}
leak: {rows: 200, keep: 20, widths: [2000, 50, 200, 1000, 5000], signal_keep: 10}
comparison: {trees: 200}
consensus: {keep: 6}
