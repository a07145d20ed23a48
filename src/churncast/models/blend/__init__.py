"""`auto` for renewals and tables: boosted trees and an additive model, blended by cross-validation."""
