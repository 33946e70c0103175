"""Work that takes many audits: ablation, marginal orders, sweeps, calibration and the leak hunt."""
