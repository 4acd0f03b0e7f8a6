"""Decision trees and random forests, all grown by one exact grower."""
